from deap_xai.cli import main

main()
