"""Tiny invented corpora (model-written) in the official layouts of Wizard of Wikipedia and Holl-E."""

import json
from pathlib import Path

WOW_TOPICS = {
    "train.json": ["Kite", "Canoe", "Lantern", "Drum"],
    "valid_random_split.json": ["Kite", "Canoe"],
    "valid_topic_split.json": ["Sled", "Loom"],
    "test_random_split.json": ["Lantern", "Drum"],
    "test_topic_split.json": ["Bell", "Raft"],
}
HOLLE_MOVIES = {
    "train_data.json": ["Salt Harbour", "The Ninth Ladder", "Paper Comet", "Slow Thunder"],
    "dev_data.json": ["Glass Orchard", "Winter Ferry"],
    "test_data.json": ["Copper Owl", "The Last Tram"],
}


def write_wow(folder):
    """Write all five splits into `folder` and return it. The wizard opens every second dialog."""
    for name, topics in WOW_TOPICS.items():
        dialogs = [wow_dialog(topic, wizard_opens=position % 2 == 1) for position, topic in enumerate(topics)]
        write_json(Path(folder, name), dialogs)
    return Path(folder)


def write_holle(folder):
    """Write the three main files and the multi-reference file into `folder` and return it."""
    for name, movies in HOLLE_MOVIES.items():
        write_json(Path(folder, name), [holle_chat(movie) for movie in movies])
    alternatives = {}
    for position in range(len(HOLLE_MOVIES["test_data.json"])):
        alternatives[f"ts_{position}_0"] = {
            "responses": ["She finds a map in the cellar.", "I loved the storm scene."],
            "spans": ["finds a map in the cellar", "loved the storm scene"],
        }
        alternatives[f"ts_{position}_1"] = {
            "responses": ["The music is warm. The ending drags.", "It made 4200 dollars."],
            "spans": ["The music is warm. The ending drags.", 4200],
        }
    write_json(Path(folder, "multi_reference_test.json"), alternatives)
    return Path(folder)


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


def passage(title):
    return [f"The {title.lower()} is very old.", f"People make the {title.lower()} by hand."]


def apprentice(text, *retrieved_titles):
    return {
        "speaker": "0_Apprentice",
        "text": text,
        "retrieved_passages": [{title: passage(title)} for title in retrieved_titles],
        "retrieved_topics": list(retrieved_titles),
    }


def wizard(text, checked_title, checked_sentence, *retrieved_titles):
    return apprentice(text, *retrieved_titles) | {
        "speaker": "1_Wizard",
        "checked_sentence": {"chosen_0": checked_sentence} if checked_sentence else {},
        "checked_passage": {"chosen_topic_0": checked_title} if checked_title else {},
    }


def wow_dialog(topic, wizard_opens=False):
    entries = [
        apprentice(f"Tell me about the {topic.lower()}.", "Toy", topic),
        wizard("It is a very old thing.", topic, passage(topic)[0], "Museum"),
        apprentice("Does it need a rope?", "Rope"),
        wizard("Yes, and people make the rope by hand.", "Rope", passage("Rope")[1], "Knot"),
        apprentice("Thank you!", "Gift"),
        wizard("You are welcome.", "no_passages_used", "no_passages_used", "Door"),
    ]
    return {
        "chosen_topic": topic,
        "persona": f"i own a {topic.lower()}.",
        "wizard_eval": 4,
        "chosen_topic_passage": passage(topic),
        "dialog": entries[1:] if wizard_opens else entries,
    }


def holle_chat(movie):
    return {
        "chat_id": movie.lower().replace(" ", "_"),
        "imdb_id": "tt0000000",
        "movie_name": movie,
        "chat": [
            f"What happens in {movie}?",
            "She finds a map in the cellar.",
            "That sounds fun.",
            "It really is.",
            "What did the critics say?",
            "The music is warm. The ending drags.",
            "I will watch it.",
        ],
        "labels": [4, 0, 4, 4, 4, 1, 4],
        "spans": ["", "finds a map in the cellar", "", "", "", "The music is warm. The ending drags.", ""],
        "documents": {
            "plot": "Dr. Vale moves to the coast. She finds a map in the cellar.",
            "review": "The cast is fine. The music is warm. The ending drags.",
            "comments": ["I loved the storm scene. So loud!", "The cast is fine."],
            "fact_table": {"box_office": "$4,200", "taglines": ["Follow the tide."], "similar_movies": ["Low Water"]},
        },
    }


def write_repository(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder


def write_cookdial(folder):
    parts = {"ing-0": "3 eggs", "inst-0": "0) Beat the eggs.", "inst-1": "1) Fry them."}
    exchanges = [
        ("req_start;", "inform_instruction(inst-0);"),
        ("confirm; req_amount;", "inform_ingredient(ing-0, [ac-0-0]);"),
        ("req_instruction;", "inform_instruction(ac-0-1);"),
        ("req_instruction;", "inform_instruction(inst-1);"),
        ("req_substitute;", "fence();"),
        ("confirm;", "enjoy();"),
        ("thank;", "thank();\r\ngoodbye();"),
    ]
    notes = [note for intent, acts in exchanges for note in (json.dumps({"intent": intent}), acts)]
    recipe = {"title": "English Walnut Pie", "content": [{"id": key, "text": text} for key, text in parts.items()]}
    dialog = {"messages": [{"utterance": f"Message {n}", "annotations": note} for n, note in enumerate(notes)]}
    return write_repository(folder, {"data/recipe/000_Pie.json": recipe, "data/dialog/000.1.json": dialog})


def write_flodial(folder):
    chart = {
        "nodes": {"1": {"utterance": "Is it plugged in?"}, "4": {"utterance": "Change the fuse."}},
        "supporting_faqs": [{"q": "Where is the plug?", "a": "Behind."}, {"q": "Which fuse?", "a": "The red one."}],
    }
    grounds = ["chart-1", "faq-0", "chart-4", "faq-1", "faq-1", None]
    messages = [m for g in grounds for m in ({"utterance": "Well?"}, {"utterance": "So.", "grounded_doc_id": g})]
    dialogs = {"7": {"flowchart": "dead_lamp", "utterences": messages}}
    return write_repository(folder, {"knowledge-sources/dead_lamp.json": chart, "dialogs/test_dialogs.json": dialogs})
