"""A search from start to finish.

`start` builds a search or reopens one, and `loop` has an executor advance its islands. An `island`
plays rounds and keeps a `history`. The histories become an `outcome`, and `folder` stores it all.
"""
