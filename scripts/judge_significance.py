from neurofuse.stages.job import main
from neurofuse.stages.significance import run

main(run)
