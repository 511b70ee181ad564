"""Probe every pack once on the real Jev, in at most 15 calls. It sends synthetic fixtures only."""

import click

from synapse_decisions.cli.options import BAD_INPUT, CHECK_FAILED, NOT_JUDGED
from synapse_decisions.cli.views.terminal import echo_json, plain
from synapse_decisions.core.errors import SynapseError
from synapse_decisions.patterns.live import Approval, probe
from synapse_decisions.patterns.packs import Catalogue

MAX_CALLS = 15


@click.command(help=__doc__)
@click.option("--opt-in", is_flag=True, help="Agree to send the fixtures, and to pay for the calls.")
@click.option("--region", required=True, help="Where you understand the provider to run.")
@click.option("--model", default="jev-1.13.0", show_default=True)
@click.option("--usd-per-call", type=float, default=0.001, show_default=True, help="Your estimate.")
@click.option("--key-env", default="SYNAPSE_JEV_KEY", show_default=True, help="The variable with the key.")
@click.option("--base-url", help="Another server that speaks Jev's API.")
def main(
    opt_in: bool, region: str, model: str, usd_per_call: float, key_env: str, base_url: str | None
) -> None:
    approval = Approval(
        opt_in=opt_in,
        egress_approved=opt_in,
        model=model,
        region=region,
        usd_per_call=usd_per_call,
        key_env=key_env,
        base_url=base_url,
    )
    packs = [pack for pack in Catalogue().packs if pack.available]
    if sum(pack.manifest.smoke.calls for pack in packs) > MAX_CALLS:
        raise click.ClickException(f"The packs ask for more than {MAX_CALLS} calls. Nothing was sent.")
    status = 0
    for pack in packs:
        try:
            done = probe(pack, approval, limits={"max_calls": pack.manifest.smoke.calls, "max_attempts": 1})
        except SynapseError as error:
            click.echo(
                plain(f"Error: {error}" if opt_in else "Error: nothing is sent without --opt-in."), err=True
            )
            raise SystemExit(BAD_INPUT) from None
        echo_json(
            {"pack": done.pack, "status": done.status} | (done.receipt.summary() if done.receipt else {})
        )
        if done.receipt and done.receipt.result.breach:
            raise click.ClickException("Reported usage passed a limit, so no further pack was probed.")
        if done.receipt and not done.receipt.as_expected:
            status = max(status, CHECK_FAILED if done.receipt.result.judged else NOT_JUDGED)
    raise SystemExit(status)


if __name__ == "__main__":
    main()
