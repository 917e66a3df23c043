"""Entry point of the Streamlit dashboard: `streamlit run app.py`."""

import streamlit as st

from streetsafe.ui.startup import main

# Without `st.App`, Streamlit auto-discovers pages/, and the first request can bypass the app shell.
app = st.App(main)

if __name__ == "__main__":
    main()
