"""From the options of a command to the combinations that it must fit."""
