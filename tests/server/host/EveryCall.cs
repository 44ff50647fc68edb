using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Omnia;

static class EveryCall
{
    static void Main(string[] args) => Run(args[0], args[1]).GetAwaiter().GetResult();

    static async Task Refusal(Task task)
    {
        try { await task; }
        catch (OmniaException error) { Console.WriteLine(error.Status + " " + error.Code); }
    }

    static async Task Run(string url, string token)
    {
        var host = new Host(url, token);
        var tokens = await host.CreateAsync("a", "ann", "bob");
        var ann = new Seat(url, "a", tokens["ann"]);
        var heard = new BlockingCollection<News>();
        var stop = new CancellationTokenSource();
        var hers = ann.FollowAsync(news => { }, stop.Token);
        var his = new Seat(url, "a", tokens["bob"]).FollowAsync(heard.Add, stop.Token);

        Console.WriteLine((await ann.MoveAsync((await ann.MovesAsync()).First(move => move.Verb == "take"))).View.Carried[0]);
        Console.WriteLine(heard.Take().Lines[0]);
        // An upgrade drops every stream.
        await host.UpgradeAsync("a");
        await ann.PlayAsync("\"Olé \\ 😀.\"");
        Console.WriteLine(heard.Take().Lines[0]);
        await host.ReplaceTokenAsync("a", "bob");
        await Refusal(his);
        await Refusal(ann.PlayAsync(""));

        await host.CopyAsync("a", "b");
        var uploaded = await host.UploadAsync("c", await host.DownloadAsync("b"));
        Console.WriteLine((await new Seat(url, "c", uploaded["ann"]).ViewAsync()).View.Carried[0]);
        await host.DeleteAsync("b");
        Console.WriteLine(string.Join(" ", await host.SavesAsync()));
        Console.WriteLine((await host.UpgradeAsync("c", true))["changes"].Items.Count());

        stop.Cancel();
        await hers;
    }
}
