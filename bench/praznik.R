# Prints the seconds that praznik takes on a file of doubles, whose last column holds the classes.
# Arguments: file, rows, columns.
suppressMessages(library(praznik))
arguments <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(arguments[2:3])
file <- file(arguments[1], "rb")
labels <- function(i) {
  codes <- as.integer(readBin(file, "double", shape[1])) + 1L
  structure(codes, levels = as.character(seq_len(max(codes))), class = "factor")
}
columns <- lapply(seq_len(shape[2]), labels)
table <- list2DF(setNames(columns[-shape[2]], seq_len(shape[2] - 1)))
classes <- columns[[shape[2]]]
taken <- replicate(3, system.time(miScores(table, classes, threads = 1))[["elapsed"]])
cat(median(taken))
