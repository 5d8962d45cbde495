"""From an experiment's runs to a report: which combination wins, and how sure that is."""
