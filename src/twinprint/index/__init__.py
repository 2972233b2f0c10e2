"""Search keys, kept in step with a database of fingerprints. It knows nothing of any media.

New keys lie loose in `key_files`. `segments` seals them into `postings`, mapped by `segment_files`.
`live` holds both together for one `source`, and `shards` spreads that over a cluster.
"""
