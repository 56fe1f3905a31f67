"""The page's look. Its fonts are the system's, so that nothing is fetched from another host."""

import gradio as gr

THEME = gr.themes.Base(
    primary_hue="indigo",
    neutral_hue="slate",
    radius_size="lg",
    font=[gr.themes.Font(name) for name in ("Inter", "Segoe UI", "Helvetica", "Arial", "sans-serif")],
    font_mono=[gr.themes.Font("monospace")],
).set(body_text_color_subdued="*neutral_500")

CSS = """
#heading .html-container { padding: 0; }
#heading h1 { font-size: 1.7rem; font-weight: 700; margin: 0; }
#heading p, #why .hint, #why header span { color: var(--body-text-color-subdued); margin: 0; }
#chat .bot { cursor: pointer; }
#why { --user: #6366f1; --system: #0d9488; overflow-wrap: anywhere; }
#why h3 { font-size: .9rem; font-weight: 600; margin: 1.2rem 0 .5rem; }
#why h3:first-child { margin-top: 0; }
#why .passage { border: 1px solid var(--border-color-primary); border-radius: 10px; padding: .7rem .9rem;
                line-height: 1.55; }
#why header { display: flex; justify-content: space-between; gap: 1rem; margin-bottom: .3rem; }
#why mark { background: #fde68a; color: #1e293b; border-radius: 3px; padding: 1px 2px; }
#why .initiative { display: flex; align-items: center; gap: .6rem; font-size: .85rem; white-space: nowrap; }
#why .track { flex: 1; height: 10px; border-radius: 5px; overflow: hidden; background: var(--system); }
#why .track div { height: 100%; background: var(--user); }
#why .bars { --bar: var(--user); list-style: none; margin: 0; padding: 0; }
#why .bars.system_score { --bar: var(--system); }
#why .bars li { display: flex; justify-content: space-between; gap: .8rem; margin: 0 0 .5rem; padding-bottom: 8px;
                font-size: .85rem; background: no-repeat bottom left / 100% 5px;
                background-image: linear-gradient(90deg, var(--bar) var(--share), #94a3b833 var(--share)); }
#why .bars span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
#why .bars b { flex: none; }
#why .picked span { font-weight: 600; }
"""
