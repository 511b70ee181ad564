"""Text basics: words, sentences, quantities, the claims in an answer, and structured state as text."""
