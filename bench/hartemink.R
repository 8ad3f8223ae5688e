# Prints the seconds that bnlearn takes on a file of doubles. Arguments: file, rows, columns.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(arguments[2:3])
table <- as.data.frame(matrix(readBin(arguments[1], "double", prod(shape)), shape[1]))
taken <- system.time(
  discretize(table, method = "hartemink", breaks = 4, ibreaks = 20, idisc = "quantile")
)
cat(taken[["elapsed"]])
