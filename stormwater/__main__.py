from stormwater.cli import main

main()
