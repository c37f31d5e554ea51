"""The table of providers."""

from evals.providers.cloud_table import CLOUD_ROUTES
from evals.providers.messages import CLAUDE_EFFORTS, GEMINI_EFFORTS
from evals.providers.provider import WORKSPACE_VARIABLE, Dialect, Provider

_CHAT = "evals.providers.openai.chat:OpenAIChat"
_RESPONSES = "evals.providers.openai.responses:OpenAIResponses"

PROVIDERS: dict[str, Provider] = {
    provider.name: provider
    for provider in (
        Provider(
            name="anthropic",
            adapter="evals.providers.anthropic.messages_api:AnthropicMessages",
            key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
            address_variable="ANTHROPIC_BASE_URL",
            headers_variable="ANTHROPIC_CUSTOM_HEADERS",
            default_address="https://api.anthropic.com",
            workspace_variable=WORKSPACE_VARIABLE,
            default_model="claude-sonnet-4-6",
            bare_names=r"claude-",
            price_id="anthropic",
            efforts=CLAUDE_EFFORTS,
            takes_tools=True,
            takes_images=True,
        ),
        Provider(
            name="openai",
            adapter=_RESPONSES,
            key_variables=("OPENAI_API_KEY",),
            address_variable="OPENAI_BASE_URL",
            headers_variable="OPENAI_CUSTOM_HEADERS",
            default_address="https://api.openai.com/v1",
            default_model="gpt-6.1-terra",
            dialect=Dialect(
                client="openai",
                limit_field="max_completion_tokens",
                cache_key=True,
                cache_marks="openai",
            ),
            bare_names=r"gpt-|chatgpt-|o\d+(-|$)",
            price_id="openai",
            takes_tools=True,
            takes_images=True,
        ),
        Provider(
            name="gemini",
            adapter="evals.providers.gemini.content:GeminiContent",
            key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
            address_variable="GOOGLE_GEMINI_BASE_URL",
            headers_variable="GEMINI_CUSTOM_HEADERS",
            default_address="https://generativelanguage.googleapis.com/",
            default_model="gemini-3.5-flash",
            bare_names=r"gemini-",
            price_id="google",
            efforts=GEMINI_EFFORTS,
            takes_tools=True,
            takes_images=True,
        ),
        Provider(
            name="azure",
            adapter=_RESPONSES,
            key_variables=("AZURE_OPENAI_API_KEY",),
            address_variable="AZURE_OPENAI_ENDPOINT",
            headers_variable="AZURE_OPENAI_CUSTOM_HEADERS",
            version_variable="OPENAI_API_VERSION",
            dialect=Dialect(
                client="azure", limit_field="max_completion_tokens", cache_marks="openai"
            ),
            price_id="azure",
        ),
        Provider(
            name="ollama",
            adapter="evals.providers.openai.ollama:OllamaChat",
            key_variables=("OLLAMA_API_KEY",),
            address_variable="OLLAMA_BASE_URL",
            headers_variable="OLLAMA_CUSTOM_HEADERS",
            default_address="http://localhost:11434",
            api_path="/v1",
            default_model="gpt-oss:20b",
            needs_key=False,
            free=True,
            context_advice=(
                "restart Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as 32768, or raise "
                "num_ctx if the model's Modelfile sets it."
            ),
        ),
        Provider(
            name="groq",
            adapter=_CHAT,
            key_variables=("GROQ_API_KEY",),
            address_variable="GROQ_BASE_URL",
            headers_variable="GROQ_CUSTOM_HEADERS",
            default_address="https://api.groq.com",
            api_path="/openai/v1",
            default_model="openai/gpt-oss-120b",
            # Only a few of its models take a schema.
            dialect=Dialect(limit_field="max_completion_tokens", takes_schema=False),
            price_id="groq",
            takes_tools=True,
        ),
        Provider(
            name="deepseek",
            adapter=_CHAT,
            key_variables=("DEEPSEEK_API_KEY",),
            address_variable="DEEPSEEK_BASE_URL",
            headers_variable="DEEPSEEK_CUSTOM_HEADERS",
            default_address="https://api.deepseek.com",
            default_model="deepseek-v4-pro",
            dialect=Dialect(takes_schema=False, effort_form="deepseek"),
            price_id="deepseek",
            takes_tools=True,
        ),
        Provider(
            name="opencode",
            adapter=_CHAT,
            key_variables=("OPENCODE_API_KEY",),
            address_variable="OPENCODE_BASE_URL",
            headers_variable="OPENCODE_CUSTOM_HEADERS",
            default_address="https://opencode.ai",
            api_path="/zen/v1",
            default_model="minimax-m3",
            dialect=Dialect(takes_schema=False),  # a gateway to many makers, and not all of them do
        ),
        Provider(
            name="mistral",
            adapter=_CHAT,
            key_variables=("MISTRAL_API_KEY",),
            address_variable="MISTRAL_BASE_URL",
            headers_variable="MISTRAL_CUSTOM_HEADERS",
            default_address="https://api.mistral.ai",
            api_path="/v1",
            default_model="mistral-medium-latest",
            price_id="mistral",
            takes_tools=True,
        ),
        Provider(
            name="openrouter",
            adapter=_CHAT,
            key_variables=("OPENROUTER_API_KEY",),
            address_variable="OPENROUTER_BASE_URL",
            headers_variable="OPENROUTER_CUSTOM_HEADERS",
            default_address="https://openrouter.ai",
            api_path="/api/v1",
            default_model="anthropic/claude-sonnet-4.6",
            dialect=Dialect(cache_marks="claude", effort_form="openrouter"),
            price_id="openrouter",
        ),
        Provider(
            name="compatible",
            adapter=_CHAT,
            key_variables=("OPENAI_COMPATIBLE_API_KEY",),
            address_variable="OPENAI_COMPATIBLE_BASE_URL",
            headers_variable="OPENAI_COMPATIBLE_CUSTOM_HEADERS",
            needs_key=False,
        ),
        *CLOUD_ROUTES,
        Provider(
            name="local",
            adapter="evals.providers.local.model:LocalModel",
            free=True,
            default_max_tokens=256,
            efforts=(),
            extra="local",
            extra_modules=(
                "ctranslate2",
                "filelock",
                "huggingface_hub",
                "ml_dtypes",
                "safetensors",
                "tokenizers",
            ),
        ),
    )
}
