from neurofuse.stages.classify import run
from neurofuse.stages.job import main

main(run)
