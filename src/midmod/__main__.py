from midmod.cli import main

main()
