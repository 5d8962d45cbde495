"""What a fit leaves behind, how it is scored, and how results are ranked and compared."""
