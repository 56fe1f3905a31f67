"""The Gradio page of `mike demo`."""
