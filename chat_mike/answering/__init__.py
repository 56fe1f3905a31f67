"""One turn, from a message to a decision.

`messages` and `history` read the conversation, `understanding` makes a question of the message, `ranking` puts it to
the model, and `policy` decides what is said. A rule belongs in `doubts`, and its wording in `replies`.
"""
