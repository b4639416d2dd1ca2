from neurofuse.stages.job import main
from neurofuse.stages.tabulate import run

main(run)
