"""The rows of the provider table for companies' clouds."""

from evals.providers.messages import CLAUDE_EFFORTS, GEMINI_EFFORTS
from evals.providers.provider import Cloud, Provider

_GOOGLE_SIGN_IN = (
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS. The "
    "account needs the role Vertex AI User, and the project needs this model enabled."
)

CLOUD_ROUTES = (
    Provider(
        name="bedrock",
        adapter="evals.providers.anthropic.clouds:ClaudeOnBedrock",
        key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
        needs_key=False,
        headers_variable="ANTHROPIC_CUSTOM_HEADERS",
        cloud=Cloud(
            sign_in_advice=(
                "Run `aws sso login`, or set AWS_PROFILE, AWS's access keys or "
                "AWS_BEARER_TOKEN_BEDROCK. The account needs bedrock:InvokeModel on this model."
            ),
            address_variable="ANTHROPIC_BEDROCK_BASE_URL",
            region_variables=("AWS_REGION", "AWS_DEFAULT_REGION"),
            secret_variables=("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
        ),
        default_model="global.anthropic.claude-sonnet-4-6",
        price_id="aws",
        takes_tools=True,
        takes_images=True,
        efforts=CLAUDE_EFFORTS,
        extra="bedrock",
        extra_modules=("boto3",),
    ),
    Provider(
        name="vertex-claude",
        adapter="evals.providers.anthropic.clouds:ClaudeOnVertex",
        needs_key=False,
        headers_variable="ANTHROPIC_CUSTOM_HEADERS",
        cloud=Cloud(
            sign_in_advice=_GOOGLE_SIGN_IN,
            address_variable="ANTHROPIC_VERTEX_BASE_URL",
            region_variables=("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"),
            default_region="global",
            project_variables=("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"),
        ),
        default_model="claude-sonnet-4-6",
        price_id="google",
        takes_tools=True,
        takes_images=True,
        efforts=CLAUDE_EFFORTS,
        extra="vertex",
        extra_modules=("google.auth",),
    ),
    Provider(
        name="vertex-gemini",
        adapter="evals.providers.gemini.content:GeminiOnVertex",
        needs_key=False,
        headers_variable="GEMINI_CUSTOM_HEADERS",
        cloud=Cloud(
            sign_in_advice=_GOOGLE_SIGN_IN,
            address_variable="GOOGLE_VERTEX_BASE_URL",
            region_variables=("GOOGLE_CLOUD_LOCATION",),
            default_region="global",
            project_variables=("GOOGLE_CLOUD_PROJECT",),
        ),
        default_model="gemini-3.5-flash",
        price_id="google",
        takes_tools=True,
        takes_images=True,
        efforts=GEMINI_EFFORTS,
        extra="vertex",
        extra_modules=("google.auth",),
    ),
    Provider(
        name="foundry",
        adapter="evals.providers.anthropic.clouds:ClaudeOnFoundry",
        key_variables=("ANTHROPIC_FOUNDRY_API_KEY",),
        needs_key=False,
        headers_variable="ANTHROPIC_CUSTOM_HEADERS",
        cloud=Cloud(
            sign_in_advice=(
                "Run `az login`, or set ANTHROPIC_FOUNDRY_API_KEY. The account needs a role that "
                "may call the resource's models."
            ),
            address_variable="ANTHROPIC_FOUNDRY_BASE_URL",
            resource_variable="ANTHROPIC_FOUNDRY_RESOURCE",
            address_of_resource="https://{}.services.ai.azure.com/anthropic/",
            secret_variables=("AZURE_CLIENT_SECRET",),
        ),
        default_model="claude-sonnet-4-6",
        price_id="azure",
        takes_tools=True,
        takes_images=True,
        efforts=CLAUDE_EFFORTS,
        extra="foundry",
        extra_modules=("azure.identity",),
    ),
)
