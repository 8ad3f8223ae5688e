"""The one place where user input is validated, typed, and ranked or coded."""
