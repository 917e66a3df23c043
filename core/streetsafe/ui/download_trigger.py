"""A download that starts after the rerun of its click, so that it includes input that was typed but not entered.

`st.download_button` fetches its file while that input's rerun is still pending, and so returns stale content.
"""

import base64
import json
import uuid

import streamlit as st


def start_download(content: bytes, file_name: str) -> None:
    """Make the browser save `content` as `file_name`. Call it in the run in which an `st.button` returned True."""
    encoded_name = json.dumps(base64.b64encode(file_name.encode()).decode())
    encoded_content = json.dumps(base64.b64encode(content).decode())
    # The UUID makes the script run again when the same file is requested twice.
    script = f"""<script>/* {uuid.uuid4()} */ {{
        const decode = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
        const link = document.createElement("a");
        link.download = new TextDecoder().decode(decode({encoded_name}));
        link.href = URL.createObjectURL(new Blob([decode({encoded_content})]));
        link.click();
        setTimeout(() => URL.revokeObjectURL(link.href), 60000);
    }}</script>"""
    st.html(script, unsafe_allow_javascript=True)
