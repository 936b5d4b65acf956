"""Understanding Spanish and English without a language model: a small classifier, and lists of cues."""
