"""The playground: worked rulesets, run through the production evaluator and port."""
