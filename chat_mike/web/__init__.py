"""The Gradio page of `mike demo`.

    page.py (the controls) -> page.js (the tab's state) -> shelf (its documents) -> Assistant -> views, templates/

The browser holds the conversation, so it outlives a reload and the server. No rule about answering is here.
It may import `Assistant`, `documents` and `retrieval`, and only this package imports Gradio.
"""
