"""Parsing of users' tables: sheets, headers, cells, text encodings and prices."""
