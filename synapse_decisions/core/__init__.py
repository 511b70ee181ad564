"""The vocabulary: questions, requests, answers, evidence, errors, limits and the ledger."""
