from skilleval_web.cli import main

main()
