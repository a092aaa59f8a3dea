"""The limits on one request. The first three are Annif's own."""

BODY_BYTES = 20_000_000
BATCH_DOCUMENTS = 32
CANDIDATE_LANGUAGES = 5

JSON_VALUES = 100_000
FORM_FIELDS = 1_000
# Documents to store, or edits to record.
WRITTEN_AT_ONCE = 1_000
SUGGESTED_LABELS = 1_000
PAGE_ROWS = 1_000
# Ids, keys, names and search terms.
NAME_CHARACTERS = 2_000
LARGEST_NUMBER = 2**31 - 1

# Requests that are worked on at once. Others wait their turn. The app's own files are served by
# the same pool of 28 threads, so this must leave some over.
CONCURRENT_REQUESTS = 8

# How long an idle connection stays open. A request sent just as the server closes one is reset, so
# this outlasts the pools of clients and proxies: nginx's 60 s, Go's 90 s and Caddy's 120 s.
KEEP_ALIVE_SECONDS = 620
