"""Panels of the planning pages: shortlist, problem list, programme, walks and complaint records."""
