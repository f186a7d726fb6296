"""The names that programs may use. docs/sandbox-allowed.md is generated from them."""

import builtins
import sys


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Exception groups are left out with `except*`, as RestrictedPython does for CVE-2025-22153.
EXCEPTIONS = tuple(
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException) and "Group" not in name
)
BUILTINS = _words("""Ellipsis NotImplemented abs aiter all anext any ascii bin bool bytearray bytes
    callable chr classmethod complex dict dir divmod enumerate filter float format frozenset hasattr
    hash hex id input int isinstance issubclass iter len list map max memoryview min next object oct
    ord pow print property range repr reversed round set slice sorted staticmethod str sum super
    tuple type zip""")
GUARDED_BUILTINS = _words("delattr eval exec exit getattr globals locals open quit setattr vars")

# A name that this version of Python lacks is skipped. Members that look attributes up by name,
# compile strings or alter their arguments are replaced in `sandbox.inside.standins`, and those
# that would reach the machine in `sandbox.inside.system` and `sandbox.inside.threads`.
MODULES = {
    "__future__": _words("""absolute_import annotations division generator_stop generators
        nested_scopes print_function unicode_literals with_statement"""),
    "abc": _words("ABC ABCMeta abstractmethod"),
    "array": _words("ArrayType array typecodes"),
    "ast": _words("literal_eval"),
    "atexit": _words("register unregister"),
    "base64": _words("""a85decode a85encode b16decode b16encode b32decode b32encode b32hexdecode
        b32hexencode b64decode b64encode b85decode b85encode decodebytes encodebytes
        standard_b64decode standard_b64encode urlsafe_b64decode urlsafe_b64encode z85decode
        z85encode"""),
    "binascii": _words("Error a2b_base64 a2b_hex b2a_base64 b2a_hex crc32 hexlify unhexlify"),
    "bisect": _words("bisect bisect_left bisect_right insort insort_left insort_right"),
    "builtins": BUILTINS + GUARDED_BUILTINS + EXCEPTIONS,
    "calendar": _words("""APRIL AUGUST Calendar DECEMBER Day FEBRUARY FRIDAY JANUARY JULY JUNE MARCH
        MAY MONDAY Month NOVEMBER OCTOBER SATURDAY SEPTEMBER SUNDAY THURSDAY TUESDAY WEDNESDAY
        day_abbr day_name isleap leapdays month month_abbr month_name monthcalendar monthrange
        timegm weekday"""),
    "cmath": _words("""acos acosh asin asinh atan atanh cos cosh e exp inf infj isclose isfinite
        isinf isnan log log10 nan nanj phase pi polar rect sin sinh sqrt tan tanh tau"""),
    "codecs": _words("decode encode"),
    "collections": _words("""ChainMap Counter OrderedDict UserDict UserList UserString abc
        defaultdict deque namedtuple"""),
    "collections.abc": _words("""AsyncGenerator AsyncIterable AsyncIterator Awaitable Buffer
        Callable Collection Container Coroutine Generator Hashable ItemsView Iterable Iterator
        KeysView Mapping MappingView MutableMapping MutableSequence MutableSet Reversible Sequence
        Set Sized ValuesView"""),
    "colorsys": _words("hls_to_rgb hsv_to_rgb rgb_to_hls rgb_to_hsv rgb_to_yiq yiq_to_rgb"),
    "contextlib": _words("""AbstractContextManager ExitStack closing contextmanager nullcontext
        redirect_stderr redirect_stdout suppress"""),
    "copy": _words("Error copy deepcopy replace"),
    "csv": _words("""Dialect DictReader DictWriter Error QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE
        QUOTE_NONNUMERIC QUOTE_NOTNULL QUOTE_STRINGS Sniffer excel excel_tab reader unix_dialect
        writer"""),
    "dataclasses": _words("""FrozenInstanceError InitVar KW_ONLY MISSING asdict astuple dataclass
        field fields is_dataclass replace"""),
    "datetime": _words("MAXYEAR MINYEAR UTC date datetime time timedelta timezone tzinfo"),
    "decimal": _words("""Clamped Context ConversionSyntax Decimal DecimalException DecimalTuple
        DivisionByZero DivisionImpossible DivisionUndefined FloatOperation IEEEContext
        IEEE_CONTEXT_MAX_BITS Inexact InvalidOperation MAX_EMAX MAX_PREC MIN_EMIN Overflow
        ROUND_05UP ROUND_CEILING ROUND_DOWN ROUND_FLOOR ROUND_HALF_DOWN ROUND_HALF_EVEN
        ROUND_HALF_UP ROUND_UP Rounded Subnormal Underflow getcontext localcontext setcontext"""),
    "difflib": _words("""Differ IS_CHARACTER_JUNK IS_LINE_JUNK Match SequenceMatcher context_diff
        diff_bytes get_close_matches ndiff restore unified_diff"""),
    "enum": _words("""Enum EnumDict EnumMeta EnumType Flag IntEnum IntFlag StrEnum auto member
        nonmember unique"""),
    "errno": _words("EACCES EBADF EEXIST EINVAL EIO ENOENT EPERM EPIPE"),
    "fileinput": _words("FileInput input"),
    "fractions": _words("Fraction"),
    "functools": _words("""Placeholder cache cached_property cmp_to_key lru_cache partial
        partialmethod reduce singledispatch total_ordering update_wrapper wraps"""),
    "gc": _words("collect disable enable get_threshold isenabled set_threshold"),
    "graphlib": _words("CycleError TopologicalSorter"),
    "hashlib": _words("""blake2b blake2s md5 new pbkdf2_hmac sha1 sha224 sha256 sha384 sha3_224
        sha3_256 sha3_384 sha3_512 sha512 shake_128 shake_256"""),
    "heapq": _words("""_heapify_max _heappop_max _heapreplace_max _siftdown _siftdown_max _siftup
        _siftup_max heapify heapify_max heappop heappop_max heappush heappush_max heappushpop
        heappushpop_max heapreplace heapreplace_max merge nlargest nsmallest"""),
    "html": _words("escape unescape"),
    "io": _words("""BufferedIOBase BufferedReader BufferedWriter BytesIO DEFAULT_BUFFER_SIZE FileIO
        IOBase RawIOBase Reader SEEK_CUR SEEK_END SEEK_SET StringIO TextIOBase TextIOWrapper
        UnsupportedOperation Writer open"""),
    "itertools": _words("""accumulate batched chain combinations combinations_with_replacement
        compress count cycle dropwhile filterfalse groupby islice pairwise permutations product
        repeat starmap takewhile tee zip_longest"""),
    "json": _words("JSONDecodeError JSONDecoder JSONEncoder dump dumps load loads"),
    "json.decoder": _words("JSONDecodeError JSONDecoder"),
    "keyword": _words("iskeyword issoftkeyword kwlist softkwlist"),
    "logging": _words("""CRITICAL DEBUG ERROR FATAL Filter Formatter Handler INFO Logger NOTSET
        NullHandler StreamHandler WARN WARNING basicConfig critical debug disable error exception
        fatal getLevelName getLogger info log warn warning"""),
    "math": _words("""acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh
        degrees dist e erf erfc exp exp2 expm1 fabs factorial floor fma fmod frexp fsum gamma gcd
        hypot inf isclose isfinite isinf isnan isqrt lcm ldexp lgamma log log10 log1p log2 modf nan
        nextafter perm pi pow prod radians remainder sin sinh sqrt sumprod tan tanh tau trunc
        ulp"""),
    "numbers": _words("Complex Integral Number Rational Real"),
    "operator": _words("""__add__ __and__ __eq__ __floordiv__ __ge__ __getitem__ __gt__ __iadd__
        __le__ __lshift__ __lt__ __mod__ __mul__ __ne__ __neg__ __or__ __pow__ __rshift__ __sub__
        __truediv__ __xor__
        abs add and_ attrgetter call concat contains countOf delitem eq floordiv
        ge getitem gt iadd iand iconcat ifloordiv ilshift imatmul imod imul index indexOf inv invert
        ior ipow irshift is_ is_none is_not is_not_none isub itemgetter itruediv ixor le length_hint
        lshift lt matmul methodcaller mod mul ne neg not_ or_ pos pow rshift setitem sub truediv
        truth xor"""),
    "os": _words("""PathLike SEEK_CUR SEEK_END SEEK_SET _exit close cpu_count curdir devnull environ
        error fdopen fsdecode fsencode fspath fstat getcwd getenv getpid isatty linesep name pardir
        path pathsep read sep stat urandom write"""),
    "os.path": _words("""abspath basename commonprefix dirname exists expanduser getsize isabs isdir
        isfile join normpath realpath sep split splitext"""),
    "platform": _words("node python_implementation python_version python_version_tuple system"),
    "pprint": _words("PrettyPrinter pformat pp pprint"),
    "queue": _words("Empty Full LifoQueue PriorityQueue Queue ShutDown SimpleQueue"),
    "random": _words("""Random SystemRandom betavariate binomialvariate choice choices expovariate
        gammavariate gauss getrandbits getstate lognormvariate normalvariate paretovariate randbytes
        randint random randrange sample seed setstate shuffle triangular uniform vonmisesvariate
        weibullvariate"""),
    "re": _words("""A ASCII DOTALL I IGNORECASE L LOCALE M MULTILINE Match NOFLAG Pattern
        PatternError RegexFlag S U UNICODE VERBOSE X compile error escape findall finditer fullmatch
        match purge search split sub subn"""),
    "resource": _words(
        "RLIMIT_AS RLIMIT_CPU RLIMIT_DATA RLIMIT_STACK RLIM_INFINITY getrlimit setrlimit"
    ),
    "secrets": _words("SystemRandom choice randbelow randbits token_bytes token_hex token_urlsafe"),
    "sortedcontainers": _words("""SortedDict SortedItemsView SortedKeyList SortedKeysView SortedList
        SortedListWithKey SortedSet SortedValuesView"""),
    "sortedcontainers.sorteddict": _words("SortedDict"),
    "sortedcontainers.sortedlist": _words("SortedKeyList SortedList SortedListWithKey"),
    "sortedcontainers.sortedset": _words("SortedSet"),
    "statistics": _words("""NormalDist StatisticsError correlation covariance fmean geometric_mean
        harmonic_mean kde kde_random linear_regression mean median median_grouped median_high
        median_low mode multimode pstdev pvariance quantiles stdev variance"""),
    "string": _words("""Template ascii_letters ascii_lowercase ascii_uppercase capwords digits
        hexdigits octdigits printable punctuation whitespace"""),
    "struct": _words("Struct calcsize error iter_unpack pack pack_into unpack unpack_from"),
    "sys": _words("""argv builtin_module_names byteorder exc_info exit flags float_info
        get_int_max_str_digits getdefaultencoding getrecursionlimit getrefcount getsizeof gettrace
        hash_info hexversion implementation int_info intern maxsize maxunicode path platform
        set_int_max_str_digits setrecursionlimit setswitchinterval stderr stdin stdout version
        version_info"""),
    "textwrap": _words("TextWrapper dedent fill indent shorten wrap"),
    "threading": _words("""BoundedSemaphore Condition Event Lock RLock Semaphore Thread active_count
        current_thread get_ident main_thread stack_size"""),
    "time": _words("""asctime ctime gmtime localtime mktime monotonic monotonic_ns perf_counter
        perf_counter_ns process_time process_time_ns sleep strftime strptime struct_time thread_time
        time time_ns"""),
    "timeit": _words("default_timer"),
    "traceback": _words("""format_exc format_exception format_exception_only format_stack format_tb
        print_exc print_exception print_stack print_tb"""),
    "types": _words("""CapsuleType FunctionType GeneratorType MappingProxyType NoneType
        SimpleNamespace get_original_bases"""),
    "typing": _words("""AbstractSet Annotated Any AnyStr AsyncGenerator AsyncIterable AsyncIterator
        Awaitable BinaryIO Callable ChainMap ClassVar Collection Concatenate Container
        ContextManager Coroutine Counter DefaultDict Deque Dict Final FrozenSet Generator Generic
        Hashable IO ItemsView Iterable Iterator KeysView List Literal LiteralString Mapping Match
        MutableMapping MutableSequence MutableSet NamedTuple Never NewType NoDefault NoReturn
        NotRequired Optional OrderedDict ParamSpec Pattern Protocol ReadOnly Required Reversible
        Self Sequence Set Sized SupportsAbs SupportsFloat SupportsIndex SupportsInt TYPE_CHECKING
        Text TextIO Tuple Type TypeAlias TypeAliasType TypeGuard TypeIs TypeVar TypeVarTuple
        TypedDict Union Unpack ValuesView assert_never cast final get_args get_origin
        get_protocol_members is_protocol overload override runtime_checkable"""),
    "unicodedata": _words("""bidirectional category combining decimal decomposition digit
        east_asian_width is_normalized lookup mirrored name normalize numeric"""),
    "warnings": _words("deprecated filterwarnings simplefilter warn"),
    "zlib": _words("adler32 compress compressobj crc32 decompress decompressobj error"),
}
NEW_IN_3_14 = {"string.templatelib": _words("Interpolation Template convert")}
if sys.version_info >= (3, 14):
    MODULES |= NEW_IN_3_14

# Editors often import a name from the C module behind the public one.
ALIASES = {
    f"_{name}": name
    for name in _words("bisect collections datetime decimal functools heapq io operator queue")
}

# Where these are installed, programs may use their public names, less those that are named here.
PACKAGES = ("numpy", "scipy")
NOT_IN_PACKAGES = frozenset(
    _words("""DataSource LowLevelCallable NpzFile conftest core ctypeslib datasets distutils f2py
        format info io load measure memmap npyio rundocs runstring test tests""")
)

# All that `open` can open, with the standard stream that each is.
FILES: dict[int | str, int | None] = {"/dev/null": None} | {
    name: number
    for number, stream in enumerate(("stdin", "stdout", "stderr"))
    for name in (number, f"/dev/{stream}", f"/dev/fd/{number}", f"/proc/self/fd/{number}")
}

# What to tell a program that uses one of these without defining it.
WITHHELD = {
    "compile": "pass the text to eval or exec instead",
    "breakpoint": "there is no debugger; use print",
    "help": "print the object's __doc__ instead",
    "ExceptionGroup": "raise one exception at a time",
    "BaseExceptionGroup": "raise one exception at a time",
}

_OPERATORS = _words("add and divmod floordiv lshift matmul mod mul or pow rshift sub truediv xor")
SPECIAL_METHODS = frozenset(
    f"__{name}__"
    for name in (
        *(prefix + operator for operator in _OPERATORS for prefix in ("", "r", "i")),
        *_words("""abs aenter aexit aiter anext await bool buffer bytes call ceil class_getitem
            complex contains copy deepcopy del delete delitem enter eq exit float floor format ge
            get getitem gt hash index init init_subclass instancecheck int invert iter le len
            length_hint lt missing ne neg new next pos post_init release_buffer replace repr
            reversed round set set_name setitem sizeof str subclasscheck trunc"""),
    )
)
SPECIAL_DATA = frozenset(
    _words("""__bound__ __cause__ __constraints__ __context__ __default__ __deprecated__ __doc__
        __firstlineno__ __members__ __module__ __name__ __override__ __qualname__ __slots__
        __static_attributes__ __stderr__ __stdin__ __stdout__ __suppress_context__ __traceback__
        __type_params__ __value__ __version__ __wrapped__""")
)
# These work on the program's own objects only.
SPECIAL_GUARDED = frozenset(
    _words("__annotations__ __delattr__ __dict__ __getattr__ __getattribute__ __setattr__")
)
# The documented private names of named tuples and enumerations.
PUBLIC_PRIVATE = frozenset(_words("_asdict _field_defaults _fields _make _name_ _replace _value_"))
