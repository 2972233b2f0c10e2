"""Search keys, kept in step with a database of fingerprints. It knows nothing of any media.

New keys lie loose in `key_files`. `segments` seals them into `postings`, which `segment_files` maps
and `checked` reads. `live` holds both together for one `source`, and `shards` spreads that out.
"""
