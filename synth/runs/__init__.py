"""A search from start to finish: the loop, its run folder, its report, and comparing several.

`start` builds a search or reopens one; `loop` drives its islands; an `island` plays rounds and
writes what it learns in a `ledger`; the ledgers become an `outcome`; `folder` keeps it all on disk.
"""
