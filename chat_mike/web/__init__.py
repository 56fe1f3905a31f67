"""The Gradio page of `mike demo`.

    app (the routes) -> page.py (the controls) -> page.js (the tab's state) -> uploads -> Assistant -> views, templates/

The browser holds the conversation, so it outlives a reload and the server. No rule about answering is here.
It may import `Assistant`, `documents`, `retrieval` and `server`, and only this package imports Gradio.
"""
