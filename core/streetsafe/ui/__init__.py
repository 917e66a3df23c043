"""Streamlit components shared by the dashboard pages. Contains no business logic."""
