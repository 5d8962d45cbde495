"""One width for each column of a table, given or learnt, in any kernel of a distance."""
