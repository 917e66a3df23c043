"""Planning workflows: problem list, catalogue, predicted gains, programme optimisation, walks and complaints."""
