from neurofuse.stages.extract import run
from neurofuse.stages.job import main

main(run)
