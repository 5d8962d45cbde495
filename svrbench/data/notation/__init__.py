"""From text to numbers, dates and categories, in a notation that is given. Nothing here guesses."""
