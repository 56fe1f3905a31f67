"""From pieces to one turn's pool: the index, its file, and the search by meaning and by words.

Nothing here decides which piece answers; that is the model's job. Of our other code, it may import only
`modeling_mike` and `documents`.
"""
