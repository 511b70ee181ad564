from synapse_decisions.cli.main import main

main()
