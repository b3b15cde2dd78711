"""The types of Django's own members, which its source leaves unsaid. `described.py` gives the notation."""

from __future__ import annotations


def _each(names: str, spelling: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), spelling)


REQUEST = "django.http.request.HttpRequest"
QUERY = "django.http.request.QueryDict"
FILES = "django.utils.datastructures.MultiValueDict[str, django.core.files.uploadedfile.UploadedFile]"
_RESPONSE = "django.http.response.HttpResponse"
_REDIRECT = "django.http.response.HttpResponseRedirect"
_SESSION = "django.contrib.sessions.backends.base.SessionBase"
_SAFE = "django.utils.safestring.SafeString"
_FIELD = "django.db.models.Field"
CONNECTION = "django.db.backends.base.base.BaseDatabaseWrapper"
_SITE = "django.contrib.sites.models.Site"
_CONTENT_TYPE = "django.contrib.contenttypes.models.ContentType"
_VERBS = "get() post() put() patch() delete() head() options() trace()"
_CHAINED = (
    "all() filter() exclude() order_by() reverse() distinct() none() union() intersection() difference() "
    "select_related() prefetch_related() select_for_update() alias() defer() only() "
    "using() complex_filter() _chain() _clone() __and__() __or__() __xor__()"
)
_FETCHED = {
    **_each("get() earliest() latest()", "Row"),
    **_each("first() last()", "Row | None"),
    **_each("get_or_create() update_or_create()", "tuple[Model, bool]"),
    **_each("count() update() bulk_update()", "int"),
    **_each("exists() contains()", "bool"),
    "create()": "Model",
    "bulk_create()": "list[Model]",
    "in_bulk()": "dict[Any, Model]",
    "delete()": "tuple[int, dict[str, int]]",
    "explain()": "str",
}

CLASSES = {
    "django:QuerySet": {
        **_each(_CHAINED, "Narrowed"),
        **_FETCHED,
        **{f"a{name}": f"typing.Coroutine[Any, Any, {kind}]" for name, kind in _FETCHED.items()},
        **_each("__iter__() iterator()", "typing.Iterator[Row]"),
        **_each("__aiter__() aiterator()", "typing.AsyncIterator[Row]"),
        "aaggregate()": "typing.Coroutine[Any, Any, dict[str, Any]]",
        "dates()": "django.db.models.QuerySet[Model, datetime.date]",
        "datetimes()": "django.db.models.QuerySet[Model, datetime.datetime]",
        "model": "type[Model]",
        "db": "str",
    },
    "django:BaseManager": {"all()": "Rows", "db_manager()": "Self", "model": "type[Model]", "db": "str"},
    "django:Model": {"delete()": "tuple[int, dict[str, int]]", "_state": "django.db.models.base.ModelState"},
    "django:Field": {
        **_each("name attname column verbose_name help_text", "str"),
        **_each("null blank editable unique primary_key", "bool"),
        "max_length": "int | None",
    },
    "django:Options": {
        **_each("app_label model_name object_name db_table label label_lower", "str"),
        **_each("verbose_name verbose_name_plural", "str"),
        **_each("pk get_field()", _FIELD),
        **_each("fields concrete_fields many_to_many get_fields()", f"typing.Sequence[{_FIELD}]"),
    },
    "django:UserManager": _each("create_user() create_superuser()", "Model"),
    "django:BaseUserManager": {"get_by_natural_key()": "Model", "normalize_email()": "str"},
    "django:AbstractBaseUser": {"get_username()": "str", "check_password()": "bool"},
    "django:ContentTypeManager": _each("get_for_model() get_for_id() get_by_natural_key()", _CONTENT_TYPE),
    "django:ContentType": {"model_class()": "type[django.db.models.Model] | Any"},
    "django:SiteManager": {"get_current()": _SITE},
    "django:FieldFile": {**_each("url path name", "str"), "size": "int"},
    "django:UploadedFile": {**_each("name content_type", "str"), "size": "int"},
    "django:HttpRequest": {
        **_each("GET POST", QUERY),
        **_each("method path path_info scheme content_type LANGUAGE_CODE", "str"),
        **_each("get_host() get_port() get_full_path() build_absolute_uri()", "str"),
        "META": "dict[str, Any]",
        "COOKIES": "dict[str, str]",
        "FILES": FILES,
        "headers": "django.http.request.HttpHeaders",
        "body": "bytes",
        "user": "User | django.contrib.auth.models.AnonymousUser",
        "session": _SESSION,
        "resolver_match": "django.urls.resolvers.ResolverMatch",
    },
    "django:HttpHeaders": {"__getitem__()": "str"},
    "django:QueryDict": {"copy()": "Self", "urlencode()": "str"},
    "django:MultiValueDict": {
        "__getitem__()": "Item",
        "getlist()": "list[Item]",
        "dict()": "dict[str, Item]",
    },
    "django:ResolverMatch": {
        **_each("url_name view_name route namespace", "str"),
        "kwargs": "dict[str, Any]",
    },
    "django:HttpResponseBase": {
        **_each("charset reason_phrase __getitem__()", "str"),
        "status_code": "int",
        "headers": "django.http.response.ResponseHeaders",
        "cookies": "http.cookies.SimpleCookie",
    },
    "django:HttpResponse": {"content": "bytes"},
    "django:HttpResponseRedirectBase": {"url": "str"},
    "django:View": {
        "request": REQUEST,
        "args": "typing.Sequence[Any]",
        "kwargs": "dict[str, Any]",
        "dispatch()": _RESPONSE,
    },
    "django:ContextMixin": {"get_context_data()": "dict[str, Any]"},
    "django:TemplateResponseMixin": {"render_to_response()": "django.template.response.TemplateResponse"},
    "django:SingleObjectMixin": {
        **_each("object get_object()", "Shown"),
        "get_queryset()": "AllShown",
        "get_context_data()": "dict[str, Any]",
    },
    "django:MultipleObjectMixin": {
        **_each("object_list get_queryset()", "AllShown"),
        "get_context_data()": "dict[str, Any]",
    },
    "django:FormMixin": {
        **_each("get_context_data() get_form_kwargs() get_initial()", "dict[str, Any]"),
        "get_form()": "Form",
        "get_success_url()": "str",
        "form_valid()": _REDIRECT,
        "form_invalid()": _RESPONSE,
    },
    "django:ModelFormMixin": {"get_form_kwargs()": "dict[str, Any]", "form_valid()": _REDIRECT},
    "django:BaseModelAdmin": {"get_queryset()": "AllShown", "opts": "django.db.models.options.Options"},
    "django:BaseForm": {
        **_each("cleaned_data clean()", "Cleaned"),
        **_each("is_valid() has_changed() is_bound", "bool"),
        "fields": "Fields",
        "errors": "django.forms.utils.ErrorDict",
        "initial": "dict[str, Any]",
        "changed_data": "list[str]",
        "__getitem__()": "django.forms.boundfield.BoundField",
        "__iter__()": "typing.Iterator[django.forms.boundfield.BoundField]",
    },
    "django:BaseModelForm": {**_each("instance save()", "Edited"), "clean()": "Cleaned"},
    "django:Paginator": {
        **_each("page() get_page()", "django.core.paginator.Page[Paged]"),
        **_each("count num_pages", "int"),
    },
    "django:Page": {
        "paginator": "django.core.paginator.Paginator[Paged]",
        "number": "int",
    },
    "django:Choices": {"label": "str"},
    "django:SimpleTestCase": {"client": "TestClient", "async_client": "django.test.client.AsyncClient"},
    "django:Client": _each(_VERBS, "TestResponse"),
    "django:ClientMixin": {"session": _SESSION, "login()": "bool"},
    "django:RequestFactory": _each(f"{_VERBS} generic() request()", "django.core.handlers.wsgi.WSGIRequest"),
    "django:BaseCommand": _each("stdout stderr", "django.core.management.base.OutputWrapper"),
    "django:BaseDatabaseWrapper": {
        **_each("vendor alias display_name", "str"),
        "in_atomic_block": "bool",
        "settings_dict": "dict[str, Any]",
        "queries": "list[dict[str, str]]",
        "ops": "django.db.backends.base.operations.BaseDatabaseOperations",
        "features": "django.db.backends.base.features.BaseDatabaseFeatures",
        "introspection": "django.db.backends.base.introspection.BaseDatabaseIntrospection",
        "creation": "django.db.backends.base.creation.BaseDatabaseCreation",
        "cursor()": "django.db.backends.utils.CursorWrapper",
        "schema_editor()": "django.db.backends.base.schema.BaseDatabaseSchemaEditor",
    },
    "django:BaseDatabaseSchemaEditor": {"connection": CONNECTION},
    "django:Signer": {"sign()": "str", "sign_object()": "str", "unsign()": "str"},
    "django:Apps": {"get_app_config()": "django.apps.config.AppConfig"},
    "django:EmailMessage": {
        **_each("subject body from_email", "str"),
        **_each("to cc bcc reply_to", "list[str]"),
    },
    "django:Template": {"render()": _SAFE},
}

FUNCTIONS = {
    **_each("django:reverse django:resolve_url django:gettext django:ngettext django:pgettext", "str"),
    **_each("django:force_str django:smart_str django:slugify django:get_random_string", "str"),
    **_each("django:render_to_string django:mark_safe django:format_html django:format_html_join", _SAFE),
    **_each("django:get_template django:select_template", "django.template.backends.django.Template"),
    **_each("django:_format_lazy django:make_password", "str"),
    "django:force_bytes": "bytes",
    "django:render": _RESPONSE,
    "django:redirect": _REDIRECT,
    "django:resolve": "django.urls.resolvers.ResolverMatch",
    "django:get_list_or_404": "list[Model]",
    "django:get_user_model": "type[User]",
    "django:authenticate": "User | None",
    "django:get_current_site": _SITE,
    **_each("django:now django:localtime django:make_aware django:make_naive", "datetime.datetime"),
    "django:localdate": "datetime.date",
}

# What an enumeration of choices has on its class.
CHOICE_LISTS = {
    **_each("labels names", "list[str]"),
    "values": "list[Choice]",
    "choices": "list[tuple[Choice, str]]",
}

# What the test client adds to each response. `url` is a redirect's, and the others a template's.
ADDED_TO_RESPONSES = {
    "context": "django.test.utils.ContextList",
    "context_data": "dict[str, Any]",
    "templates": "list[django.template.base.Template]",
    "redirect_chain": "list[tuple[str, int]]",
    "resolver_match": "django.urls.resolvers.ResolverMatch",
    "wsgi_request": "django.core.handlers.wsgi.WSGIRequest",
    "client": "django.test.client.Client",
    "request": "dict[str, Any]",
    "url": "str",
    "json": "Any",
}
