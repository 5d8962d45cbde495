"""From each format's bytes to a `RawTable`, by a layout that is given. Nothing here guesses."""
