"""Study persistence: the only package that uses SQL or the layout of a study directory."""
