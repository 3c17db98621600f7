from .arrays import Array as Array
from .program import Program as Program
from .series import broadcast as broadcast, common as common, varied_stack as varied_stack
from .threads import limit_threads as limit_threads, thread_count as thread_count
