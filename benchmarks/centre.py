"""Work out the mean vector that the default embedder subtracts: `python -m benchmarks.centre`.

It comes from the offline reader's examples, so from none of the sets that measure retrieval. Stored vectors depend
on it: a new centre needs a new name for the embedder.
"""

import random

import numpy as np

from memlab.adviser.understanding.train import examples
from memlab.embedding import CENTRE, SentenceEmbedder

if __name__ == "__main__":
    texts = random.Random(0).sample([text for text, _ in examples()], 1000)
    np.save(CENTRE, SentenceEmbedder().load().encode(texts, normalize_embeddings=True).mean(axis=0))
