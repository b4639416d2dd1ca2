from neurofuse.stages.job import main
from neurofuse.stages.report import run

main(run)
