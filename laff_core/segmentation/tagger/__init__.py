"""The BiLSTM-CRF behind the `unpunctuated` segmenter."""
