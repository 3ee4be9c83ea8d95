from neuro_repro.cli import main

main()
