import os
import shlex
import sys

RUN = shlex.join([sys.executable, "-P", os.path.join(workflow.basedir, "scripts")])
