"""From pieces to one turn's pool: the index, its file, and the search by meaning and by words.

Nothing here decides which piece answers; that is the model's job. It may import `modeling_mike`, and of `chat_mike`
only `documents`, `cache` and `files`.
"""
