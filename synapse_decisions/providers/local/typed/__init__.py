"""Answering noul, choice and score questions with an NLI model: words to pairs, and scores to readings."""
